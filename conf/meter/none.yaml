# Features only.
kind: none
