// confined COMMAND...: runs it as in a container that forbids tracing and userfaultfd, on a kernel
// that cannot be asked about single mappings.
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define REFUSE(value, error)                                                                       \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1),                                              \
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (error))

static const unsigned PROCMAP_QUERY = 0xC0686611;

int main(int argc, char **argv) {
    struct sock_filter rules[] = {LOAD(nr),
                                  REFUSE(SYS_ptrace, EPERM),
                                  REFUSE(SYS_process_vm_readv, EPERM),
                                  REFUSE(SYS_process_vm_writev, EPERM),
                                  REFUSE(SYS_userfaultfd, EPERM),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ioctl, 0, 3),
                                  LOAD(args[1]),
                                  REFUSE(PROCMAP_QUERY, ENOTTY),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    if (argc > 1 && !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
        !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
        execvp(argv[1], argv + 1);
    perror("confined");
    return 2;
}
