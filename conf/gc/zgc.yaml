flags: ["-XX:+UseZGC"]
