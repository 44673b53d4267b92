# Small Java programs that need only the JDK.
bundled: [idle, queues, forkjoin, churn, cache, compress, files, sockets, classes,
  stacks, images, spawn]
