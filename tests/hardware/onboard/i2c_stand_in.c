/* Stands in for the dsPIC. The "bus" is a file of frames, each twelve proximity and then twelve
 * ambient values. A write is added to i2c.log as the writer's pid, a length and the bytes. */
static int stand_in(int fd, int request, struct i2c_rdwr_ioctl_data *data) {
    static unsigned char frame[48];
    struct i2c_msg *first = data->msgs, *second = first + 1;
    int i, log;
    if (request != 0x0707 || first->addr != 0x30 || first->flags) return -1;
    if (data->nmsgs == 2) {
        if (second->addr != 0x30 || second->flags != 1 || second->len != 24) return -1;
        if (first->len != 1 || (first->buf[0] != 0x58 && first->buf[0] != 0x40)) return -1;
        if (first->buf[0] == 0x58 && read(fd, frame, 48) != 48) return -1;
        for (i = 0; i < 24; i++) second->buf[i] = frame[i + (first->buf[0] == 0x40 ? 24 : 0)];
    } else {
        struct { int pid; unsigned char length, bytes[7]; } entry = {getpid(), first->len, {0}};
        for (i = 0; i < first->len; i++) entry.bytes[i] = first->buf[i];
        log = open("../i2c.log", O_WRONLY | O_APPEND);
        if (write(log, &entry, sizeof entry) < 0) return -1;
        close(log);
    }
    return 0;
}
#undef ioctl
#define ioctl stand_in

