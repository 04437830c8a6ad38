from cladeconf.cli.main import main

main()
