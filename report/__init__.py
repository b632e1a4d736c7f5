"""Charts, the HTML report and the dashboard. They read runs, and change nothing."""
