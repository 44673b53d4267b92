version: 21
