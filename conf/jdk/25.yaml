version: 25
