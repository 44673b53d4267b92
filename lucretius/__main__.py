from lucretius.commands.cli import main

main()
