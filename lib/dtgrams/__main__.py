from dtgrams.cli import main

main()
