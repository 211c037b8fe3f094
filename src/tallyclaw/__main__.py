from tallyclaw.cli import main

main()
