"""The one gate that every trace passes: `gate` asks the questions, a file for each."""
