"""Entry point of `python -m tongue_station`."""

from tongue_station.cli.main import main

raise SystemExit(main())
