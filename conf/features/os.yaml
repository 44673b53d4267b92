# CPU, memory, disk, network and context switches of the whole machine.
kinds: [os]
