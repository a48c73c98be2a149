import sys

from kbengine.cli.main import main

sys.exit(main())
