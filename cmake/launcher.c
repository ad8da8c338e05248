/* bin/sqttlua of the portable archive. The loader finds a program's own libraries through /proc, which a chroot may
 * lack, so this tells it where the program is. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

int main(int argc, char **argv) {
    (void)argc;
    char own[PATH_MAX], folder[PATH_MAX + 16], program[PATH_MAX + 32];
    if (realpath((const char *)getauxval(AT_EXECFN), own)) {
        snprintf(folder, sizeof folder, "%.*s/../libexec", (int)(strrchr(own, '/') - own), own);
        snprintf(program, sizeof program, "%s/sqttlua", folder);
        if (access("/proc/self/exe", F_OK) != 0)
            setenv("LD_ORIGIN_PATH", folder, 1);
        execv(program, argv);
    }
    perror("sqttlua: cannot start ../libexec/sqttlua; keep the unpacked folder whole, and link to the program");
    return 1;
}
