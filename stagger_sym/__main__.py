"""`python -m stagger_sym` is the command line."""

from stagger_sym._cli import main

if __name__ == "__main__":
    main()
