from automl_imb.cli import main

raise SystemExit(main())
