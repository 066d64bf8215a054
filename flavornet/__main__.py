from flavornet.cli import program

program()
