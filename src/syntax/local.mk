libgmrun_a_SOURCES +=
