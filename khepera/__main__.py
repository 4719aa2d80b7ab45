from khepera.cli import main

main()
