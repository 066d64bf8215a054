import sys

from flavornet.cli import main

sys.exit(main())
