flags: ["-XX:+UseG1GC"]
