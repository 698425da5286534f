from irlab.cli import main

raise SystemExit(main())
