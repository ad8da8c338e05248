#include "cli/line_editor.h"

#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/signals.h"

enum { HISTORY_LINES = 1000, USUAL_COLUMNS = 80, MOST_LISTED = 100 };

/* A signal handler has no other way to reach the host. */
static sqtt_host *volatile interruptible_host;
static volatile sig_atomic_t unanswered_interrupts;

int terminal_columns(int descriptor) {
    struct winsize size;
    if (!isatty(descriptor))
        return 0;
    return !ioctl(descriptor, TIOCGWINSZ, &size) && size.ws_col ? size.ws_col : USUAL_COLUMNS;
}

/* Some code cannot be interrupted, such as one slow pattern; insisting then ends the program. */
static void on_interrupt(int number) {
    enum { PATIENCE = 3 };
    if (++unanswered_interrupts > PATIENCE)
        die_of_signal(number);
    sqtt_host_interrupt(interruptible_host); // NOLINT(bugprone-signal-handler): made for this
}

static LineEditor *owner_of(EditLine *editor) {
    void *self;
    el_get(editor, EL_CLIENTDATA, &self);
    return self;
}

static const char *current_prompt(EditLine *editor) {
    return owner_of(editor)->prompt;
}

typedef struct {
    size_t count, shared; /* how many words there are, and the length of what they all begin with */
    char *first;
    FILE *list;
} Offers;

static void take_offer(void *data, const char *word) {
    Offers *offers = data;
    if (!offers->count++)
        offers->shared = (offers->first = strdup(word)) ? strlen(word) : 0;
    while (offers->shared && strncmp(offers->first, word, offers->shared) != 0)
        offers->shared--;
    if (offers->count <= MOST_LISTED)
        fprintf(offers->list, offers->count == MOST_LISTED ? "..." : "%s  ", word);
}

static unsigned char complete(EditLine *editor, int key) {
    (void)key;
    const LineInfo *info = el_line(editor);
    char *line = strndup(info->buffer, (size_t)(info->cursor - info->buffer)), *list = NULL;
    size_t list_length;
    Offers offers = {.list = open_memstream(&list, &list_length)};
    size_t typed = line && offers.list ? sqtt_host_complete(owner_of(editor)->host, line, take_offer, &offers) : 0;
    if (offers.list)
        fclose(offers.list);
    unsigned char outcome = CC_REFRESH_BEEP;
    if (offers.shared > typed) {
        offers.first[offers.shared] = '\0';
        el_insertstr(editor, offers.first + typed);
        outcome = CC_REFRESH;
    } else if (offers.count > 1 && list) {
        fprintf(stderr, "\n%s\n", list);
        outcome = CC_REDISPLAY;
    }
    free(offers.first);
    free(list);
    free(line);
    return outcome;
}

/* $XDG_STATE_HOME/sqttlua/history, with its folders made. NULL if there is no home. */
static char *prepare_history_path(void) {
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    bool has_state = state && state[0] == '/';
    char *path;
    if ((!has_state && !(home && home[0] == '/')) ||
        asprintf(&path, has_state ? "%s/sqttlua/history" : "%s/.local/state/sqttlua/history",
                 has_state ? state : home) < 0)
        return NULL;
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, S_IRWXU);
    }
    return path;
}

static void start(LineEditor *self) {
    self->has_started = true;
    if (!isatty(STDIN_FILENO))
        return;
    interruptible_host = self->host;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt}, NULL);
    if (!setlocale(LC_CTYPE, "") || MB_CUR_MAX == 1)
        setlocale(LC_CTYPE, "C.UTF-8");
    self->history = history_init();
    if (!self->history || !(self->editor = el_init("sqttlua", stdin, isatty(STDOUT_FILENO) ? stdout : stderr, stderr)))
        return;
    HistEvent event;
    history(self->history, &event, H_SETSIZE, HISTORY_LINES);
    history(self->history, &event, H_SETUNIQUE, 1);
    if ((self->history_path = prepare_history_path()))
        history(self->history, &event, H_LOAD, self->history_path);
    el_set(self->editor, EL_CLIENTDATA, self);
    el_set(self->editor, EL_PROMPT, current_prompt);
    el_set(self->editor, EL_EDITOR, "emacs");
    el_set(self->editor, EL_SIGNAL, 1);
    el_set(self->editor, EL_HIST, history, self->history);
    el_wset(self->editor, EL_ADDFN, L"sqttlua-complete", L"Complete a name", complete); /* el_set would leak copies */
    el_set(self->editor, EL_BIND, "^I", "sqttlua-complete", NULL);
    el_set(self->editor, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_set(self->editor, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    el_set(self->editor, EL_BIND, "\\e[3~", "ed-delete-next-char", NULL);
    el_source(self->editor, NULL);
}

static bool edit_line(LineEditor *self) {
    int count;
    const char *typed = el_gets(self->editor, &count);
    sqtt_host_set_terminal(self->host, SQTT_RESULTS, terminal_columns(STDOUT_FILENO));
    unanswered_interrupts = 0;
    if (!typed || count <= 0) {
        fputc('\n', stderr);
        return false;
    }
    free(self->line);
    if (!(self->line = strndup(typed, strcspn(typed, "\n"))))
        return false;
    HistEvent event;
    if (self->line[0] && history(self->history, &event, H_ENTER, self->line) >= 0 && self->history_path)
        history(self->history, &event, H_SAVE, self->history_path);
    return true;
}

const char *line_editor_read(void *data, const char *prompt) {
    LineEditor *self = data;
    if (!self->has_started)
        start(self);
    self->prompt = prompt;
    if (self->editor)
        return edit_line(self) ? self->line : NULL;
    if (getline(&self->line, &self->capacity, stdin) < 0)
        return NULL;
    self->line[strcspn(self->line, "\r\n")] = '\0';
    return self->line;
}

void line_editor_close(LineEditor *self) {
    if (interruptible_host)
        sigaction(SIGINT, &(struct sigaction){.sa_handler = die_of_signal}, NULL);
    if (self->editor)
        el_end(self->editor);
    if (self->history)
        history_end(self->history);
    free(self->history_path);
    free(self->line);
}
