from ner_lightning.cli.main import main

main()
