/* Drives a Khepera IV with the controller above, through the I2C registers of its dsPIC.
 *
 *   controller DELAY_MS STEPS BUS...   starts in the background. 0 steps is no limit.
 *   controller                         stops the one that was started from this folder.
 */
#include <linux/i2c-dev.h>
#include <linux/i2c.h>
#ifndef KHEPERA_BARE
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>
#endif

enum { ADDRESS = 0x30, KP = 0x0B, KI = 0x0C, KD = 0x0D, MODE = 0x17, SPEEDS = 0x18 };
enum { AMBIENT = 0x40, PROXIMITY = 0x58, SPEED_MODE = 1, RING = 8, SENSORS = 12, TRIES = 3 };

static int bus = -1, lock_file;
static sigset_t stop_signals;

static int transfer(struct i2c_msg *messages, int count) {
    struct i2c_rdwr_ioctl_data request = {messages, count};
    int tries = TRIES;
    while (tries--) {
        if (ioctl(bus, I2C_RDWR, &request) >= 0) return 1;
    }
    return 0;
}

static int put(unsigned char place, unsigned char value) {
    unsigned char bytes[] = {place, value};
    struct i2c_msg message = {ADDRESS, 0, sizeof bytes, bytes};
    return transfer(&message, 1);
}

static int drive(long left, long right) {
    unsigned char bytes[] = {SPEEDS, left & 255, left >> 8 & 255, right & 255, right >> 8 & 255};
    struct i2c_msg message = {ADDRESS, 0, sizeof bytes, bytes};
    return transfer(&message, 1);
}

/* The ring's eight values and then the ground's four. Fails on any that no sensor can give. */
static int get(unsigned char place, int *values) {
    unsigned char bytes[2 * SENSORS];
    struct i2c_msg messages[] = {{ADDRESS, 0, 1, &place}, {ADDRESS, I2C_M_RD, sizeof bytes, bytes}};
    int tries = TRIES, i;
    while (tries-- && transfer(messages, 2)) {
        for (i = 0; i < SENSORS && bytes[2 * i + 1] < 4; i++) {
            values[i] = bytes[2 * i] | bytes[2 * i + 1] << 8;
        }
        if (i == SENSORS) return 1;
    }
    return 0;
}

static int sense(khepera_readings *readings) {
    int values[SENSORS], i;
    if (!get(PROXIMITY, values)) return 0;
    for (i = 0; i < RING; i++) readings->proximity[i] = values[i];
    for (i = RING; i < SENSORS; i++) readings->floor[i - RING] = values[i];
    if (KHEPERA_USES_LIGHT && !get(AMBIENT, values)) return 0;
    for (i = 0; i < RING; i++) readings->light[i] = values[i];
    return 1;
}

static void stop_wheels(void) {
    int tries = 100;
    while (!drive(0, 0) && tries--) poll(0, 0, 10);
}

static long long now_us(void) {
    struct timespec time = {0, 0};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000LL + time.tv_nsec / 1000;
}

/* False if a signal asks for the end. Signals stay blocked, so none can come at a worse moment. */
static int wait_until(long long moment_us) {
    long long left_us = moment_us - now_us();
    long wait_us = left_us > 0 ? (long)left_us : 0;
    struct timespec wait = {wait_us / 1000000, wait_us % 1000000 * 1000};
    return sigtimedwait(&stop_signals, 0, &wait) < 0;
}

static void control(long delay_ms, long steps, int heartbeat) {
    long long deadline_us = now_us() + delay_ms * 1000LL;
    int forever = steps == 0;
    khepera_state state;
    khepera_readings readings;
    khepera_reset(&state);
    while (wait_until(deadline_us) && (forever || steps--) && sense(&readings)) {
        khepera_speeds speeds = khepera_step(&state, &readings);
        if (write(heartbeat, "", 1) != 1 || !drive(speeds.left, speeds.right)) break;
        deadline_us += KHEPERA_PERIOD_US;
        if (deadline_us < now_us()) deadline_us = now_us(); /* no hurried steps to catch up */
    }
}

/* A second process stops the wheels if the first is killed outright, or freezes. */
static void guard(pid_t driver, int heartbeat) {
    struct pollfd pulse = {heartbeat, POLLIN, 0};
    char beat;
    while (read(heartbeat, &beat, 1) == 1) {
        if (poll(&pulse, 1, KHEPERA_PERIOD_US / 1000 + 1000) == 0) kill(driver, SIGKILL);
    }
}

static struct flock whole_file(void) {
    struct flock lock = {0};
    lock.l_type = F_WRLCK;
    return lock;
}

/* The lock on a file names the controller that is running, and cannot go stale. */
static int stop_running_controller(void) {
    int tries;
    for (tries = 0; tries < 300; tries++) {
        struct flock lock = whole_file();
        if (fcntl(lock_file, F_GETLK, &lock) < 0) return 0;
        if (lock.l_type == F_UNLCK) return 1;
        if (lock.l_pid > 0) kill(lock.l_pid, SIGTERM);
        poll(0, 0, 10);
    }
    return 0;
}

static int open_robot(char **buses) {
    khepera_readings readings;
    for (; *buses; buses++) {
        bus = open(*buses, O_RDWR);
        if (bus >= 0 && sense(&readings)) {
            return drive(0, 0) && put(KP, 10) && put(KI, 5) && put(KD, 1) && put(MODE, SPEED_MODE);
        }
        close(bus);
    }
    return 0;
}

static int failure(const char *text) {
    return write(2, text, strlen(text)) < 0 ? 2 : 1;
}

/* Leaves the console's session, so that the cable can go. The parent waits until that is done. */
static int detach(void) {
    struct flock lock = whole_file();
    int done[2], nowhere = open("/dev/null", O_RDWR), i;
    char byte;
    if (pipe(done) < 0) return 0;
    if (fork() != 0) {
        close(done[1]);
        _exit(read(done[0], &byte, 1) == 1 ? 0 : failure("it could not go to the background\n"));
    }
    if (setsid() < 0 || fcntl(lock_file, F_SETLK, &lock) < 0) return 0;
    for (i = 0; i < 3; i++) dup2(nowhere, i);
    return write(done[1], "", 1) == 1;
}

int main(int count, char **arguments) {
    int heartbeat[2];
    pid_t driver, guardian;

    lock_file = open("controller.lock", O_RDWR | O_CREAT, 0644);
    if (!stop_running_controller()) return failure("it cannot stop the controller before it\n");
    if (count < 4) return 0;
    if (!open_robot(arguments + 3)) return failure("no robot answers on the I2C bus\n");

    sigfillset(&stop_signals);
    sigprocmask(SIG_BLOCK, &stop_signals, 0);
    sigdelset(&stop_signals, SIGWINCH);
    if (!detach() || pipe(heartbeat) < 0) return 1;
    driver = getpid();
    guardian = fork();
    close(heartbeat[guardian == 0]);
    if (guardian == 0) guard(driver, heartbeat[0]);
    if (guardian > 0) control(atol(arguments[1]), atol(arguments[2]), heartbeat[1]);
    stop_wheels();
    return 0;
}
