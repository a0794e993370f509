from clfixer.cli import main

raise SystemExit(main())
