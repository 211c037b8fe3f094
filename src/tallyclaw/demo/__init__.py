"""Small made-up tables to try Tallyclaw on."""
