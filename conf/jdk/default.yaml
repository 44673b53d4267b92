# Whichever JAVA_HOME or PATH gives. In the demo, 17.
version: null
