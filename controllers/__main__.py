import sys

from .manager import main

main(sys.argv[1:])
