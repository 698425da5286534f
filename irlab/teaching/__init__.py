"""For a class: the course as a static site, and the checking of learners' notebooks."""
