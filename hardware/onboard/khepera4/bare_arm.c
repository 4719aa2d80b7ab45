/* The few POSIX calls that main.c makes, straight from an ARM Linux kernel. With no C library the
 * executable compiles at once, is a few kilobytes to upload, and runs on any of the robot's systems.
 */
#define KHEPERA_BARE
#include <asm/unistd.h>
#include <linux/fcntl.h>
#include <linux/poll.h>
#include <linux/time.h>
#include <stddef.h>

typedef int pid_t;
typedef unsigned long long sigset_t;
enum { SIG_BLOCK = 0, SIGKILL = 9, SIGTERM = 15, SIGWINCH = 28 };

static long kernel(long number, long a, long b, long c, long d) {
    register long r0 __asm__("r0") = a, r1 __asm__("r1") = b, r2 __asm__("r2") = c;
    register long r3 __asm__("r3") = d, r7 __asm__("r7") = number;
    __asm__ volatile("svc #0" : "+r"(r0) : "r"(r1), "r"(r2), "r"(r3), "r"(r7) : "memory");
    return r0;
}

#define CALL(name, a, b, c, d, ...) kernel(__NR_##name, (long)(a), (long)(b), (long)(c), (long)(d))
#define _exit(...) CALL(exit, __VA_ARGS__, 0, 0, 0, 0)
#define clock_gettime(...) CALL(clock_gettime, __VA_ARGS__, 0, 0, 0)
#define close(...) CALL(close, __VA_ARGS__, 0, 0, 0, 0)
#define dup2(...) CALL(dup2, __VA_ARGS__, 0, 0, 0)
#define fcntl(...) CALL(fcntl, __VA_ARGS__, 0, 0)
#define fork() CALL(fork, 0, 0, 0, 0, 0)
#define getpid() CALL(getpid, 0, 0, 0, 0, 0)
#define ioctl(...) CALL(ioctl, __VA_ARGS__, 0, 0)
#define kill(...) CALL(kill, __VA_ARGS__, 0, 0, 0)
#define open(...) CALL(open, __VA_ARGS__, 0, 0, 0)
#define pipe(...) CALL(pipe, __VA_ARGS__, 0, 0, 0, 0)
#define poll(...) CALL(poll, __VA_ARGS__, 0, 0)
#define read(...) CALL(read, __VA_ARGS__, 0, 0)
#define setsid() CALL(setsid, 0, 0, 0, 0, 0)
#define sigprocmask(...) CALL(rt_sigprocmask, __VA_ARGS__, sizeof(sigset_t), 0)
#define sigtimedwait(...) CALL(rt_sigtimedwait, __VA_ARGS__, sizeof(sigset_t), 0)
#define write(...) CALL(write, __VA_ARGS__, 0, 0)
#define sigfillset(set) (*(set) = ~0ULL)
#define sigdelset(set, signal) (*(set) &= ~(1ULL << ((signal) - 1)))

static size_t strlen(const char *text) {
    size_t length = 0;
    while (text[length]) length++;
    return length;
}

static long atol(const char *digits) {
    long number = 0;
    while (*digits) number = 10 * number + *digits++ - '0';
    return number;
}

/* The compiler calls these to clear a struct. */
void __aeabi_memclr(volatile char *bytes, size_t count) {
    while (count--) *bytes++ = 0;
}
void __aeabi_memclr4(volatile char *, size_t) __attribute__((alias("__aeabi_memclr")));
void __aeabi_memclr8(volatile char *, size_t) __attribute__((alias("__aeabi_memclr")));

int main(int count, char **arguments);

__attribute__((used)) static void enter(long *stack) {
    _exit(main(stack[0], (char **)stack + 1));
}

__attribute__((naked)) void _start(void) {
    __asm__("mov r0, sp\n bl enter");
}
