// roce-run JAVA ARGUMENT...: starts the device's process, then the command that it finds among the
// arguments, and ends as the command does. Java cannot do this: it keeps signals for itself, closes
// inherited descriptors, and changes arguments that are not text.
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COULD_NOT_RUN = 2, NOT_EXECUTABLE = 126, NOT_FOUND = 127 };

static _Noreturn void fail(const char *what, int status) {
    fprintf(stderr, "roce: %s: %s\n", what, strerror(errno));
    _exit(status);
}

// The device reads and writes the control socket as its stdin. In a session of its own, it outlasts
// the Ctrl-C that the command may yet handle.
static pid_t start_device(char **java, int control) {
    pid_t pid = fork();
    if (pid < 0)
        fail("cannot start the device", COULD_NOT_RUN);
    if (pid == 0) {
        setsid();
        dup2(control, STDIN_FILENO);
        execv(java[0], java);
        fail(java[0], COULD_NOT_RUN);
    }
    close(control);
    return pid;
}

// The device sends strings that end in NUL: variables for the command, then how many of the last
// arguments it is. Returns that number, or 0 if the device ended instead.
static int read_settings(FILE *control) {
    char *line = NULL;
    size_t room = 0;
    int words = 0;
    while (words == 0 && getdelim(&line, &room, '\0', control) > 0) {
        char *value = strchr(line, '=');
        if (value) {
            *value = '\0';
            setenv(line, value + 1, true);
        } else {
            words = (int)strtol(line, NULL, 10);
        }
    }
    free(line);
    return words;
}

// Tells the device if the command has started, which is when exec closes the pipe with no word.
static pid_t start_command(char **command, const sigset_t *mask, sighandler_t on_child,
                           int control) {
    int failure[2];
    pid_t pid = pipe2(failure, O_CLOEXEC) ? -1 : fork();
    if (pid < 0)
        fail("cannot start the command", COULD_NOT_RUN);
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, mask, NULL);
        execvp(command[0], command);
        int error = errno;
        (void)!write(failure[1], "", 1);
        errno = error;
        fail(command[0], errno == ENOENT ? NOT_FOUND : NOT_EXECUTABLE);
    }
    char word;
    close(failure[1]);
    if (read(failure[0], &word, 1) == 0)
        send(control, "", 1, MSG_NOSIGNAL);
    close(failure[0]);
    return pid;
}

// Passes signals on until the command ends, and returns its status. Clears *device if that dies.
static int supervise(pid_t command, pid_t *device, const sigset_t *signals) {
    for (;;) {
        siginfo_t info;
        int status;
        if (sigwaitinfo(signals, &info) < 0)
            continue;
        if (info.si_signo != SIGCHLD) {
            // A terminal signals the whole group, but its hang-up only a session's leader.
            bool only_to_us = info.si_code != SI_KERNEL || info.si_signo == SIGALRM ||
                              (info.si_signo == SIGHUP && getsid(0) == getpid());
            if (only_to_us && info.si_pid != command)
                kill(command, info.si_signo);
            continue;
        }
        if (*device && waitpid(*device, &status, WNOHANG) > 0) {
            *device = 0;
            fputs("roce: the device has died, so every verb fails from now on\n", stderr);
        }
        if (waitpid(command, &status, WNOHANG | WUNTRACED) <= 0)
            continue;
        if (!WIFSTOPPED(status))
            return status;
        // Job control waits for us to stop. Whoever sent SIGSTOP would not know to wake us.
        if (WSTOPSIG(status) != SIGSTOP)
            raise(SIGSTOP);
    }
}

static int end_like(int status) {
    if (WIFSIGNALED(status)) {
        sigset_t fatal;
        sigemptyset(&fatal);
        sigaddset(&fatal, WTERMSIG(status));
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        signal(WTERMSIG(status), SIG_DFL);
        raise(WTERMSIG(status));
        sigprocmask(SIG_UNBLOCK, &fatal, NULL);
        return 128 + WTERMSIG(status);
    }
    return WEXITSTATUS(status);
}

int main(int argc, char **argv) {
    if (argc < 2)
        return 0; // The launcher asks whether this build runs here.
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        fail("cannot start the device", COULD_NOT_RUN);
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
    pid_t device = start_device(argv + 1, ends[1]);
    FILE *control = fdopen(ends[0], "r");
    int words = control ? read_settings(control) : 0;
    int status = 0;
    if (words > 0 && words < argc) {
        sigset_t all, before;
        sigfillset(&all);
        sigprocmask(SIG_BLOCK, &all, &before);
        pid_t command = start_command(argv + argc - words, &before, on_child, ends[0]);
        // Whoever is at the other end of these should see the command close them.
        for (int fd = STDIN_FILENO; fd <= STDOUT_FILENO; fd++)
            if (fd != ends[0])
                close(fd);
        status = supervise(command, &device, &all);
    }
    if (control)
        fclose(control);
    // Once we return, the capture is complete and the address is free.
    int device_status = 0;
    if (device)
        waitpid(device, &device_status, 0);
    return end_like(status ? status : device_status);
}
