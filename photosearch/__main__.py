from photosearch.cli.main import main

main()
