from graphreg_cli.cli.main import main

main()
