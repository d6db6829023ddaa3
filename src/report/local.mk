libgmrun_a_SOURCES += \
	src/report/columns.c \
	src/report/columns.h \
	src/report/display.c \
	src/report/display.h \
	src/report/element_names.c \
	src/report/element_names.h \
	src/report/listing.c \
	src/report/listing.h \
	src/report/plot_array.c \
	src/report/plot_element.c \
	src/report/plot_pair.c \
	src/report/plots.h \
	src/report/print.c \
	src/report/print.h \
	src/report/print_check.c \
	src/report/print_check.h \
	src/report/remarks.c \
	src/report/remarks.h \
	src/report/report.c \
	src/report/report.h \
	src/report/svg.c \
	src/report/svg.h \
	src/report/write_json.c \
	src/report/write_json.h
