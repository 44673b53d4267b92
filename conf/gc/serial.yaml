flags: ["-XX:+UseSerialGC"]
