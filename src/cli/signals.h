#pragma once

/* Has the signals that end the program first remove its temporary files. One that is ignored stays so. */
void signals_install(void);
/* Ends the program as that signal would. */
void die_of_signal(int number);
