// Preloaded into tenon to break its Nth change to the files under one folder, or its Nth read of them.
//
//   FAULT_ROOT     the folder, as an absolute path with no links
//   FAULT_AT       N, from 1
//   FAULT_KIND     "die", halfway through if it is a write; "fail" once with EIO; "full", which refuses
//                  that change and all later ones that need room; or "unreadable", which fails a read once
//   FAULT_SHADOW   a folder that gets the file "met" if the fault came, and what a power cut would spare: for
//                  each inode that is synced, a file of that number with its bytes or its entries

#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static atomic_long operations;

static int RawOpen(int folder, const char* path, int flags, mode_t mode) {
  return (int)syscall(SYS_openat, folder, path, flags, mode);
}

static int OpenShadow(const char* name) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", getenv("FAULT_SHADOW"), name);
  return RawOpen(AT_FDCWD, path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
}

static bool Watched(const char* path) {
  const char* root = getenv("FAULT_ROOT");
  return strncmp(path, root, strlen(root)) == 0;
}

static bool WatchedFile(int file) {
  char link[32];
  char path[PATH_MAX] = {0};
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  return readlink(link, path, sizeof path - 1) > 0 && Watched(path);
}

static bool Kind(const char* kind) { return strcmp(getenv("FAULT_KIND"), kind) == 0; }

// Counts an operation, and says how far past the Nth it is.
static long Count(void) {
  const long past = ++operations - atol(getenv("FAULT_AT"));
  if (past == 0) close(OpenShadow("met"));
  return past;
}

static bool ReadStruck(int file) { return Kind("unreadable") && WatchedFile(file) && Count() == 0; }

// Whether the fault strikes a change.
static bool Struck(bool needs_room) {
  if (Kind("unreadable")) return false;
  const long past = Count();
  return Kind("full") ? past >= 0 && needs_room : past == 0;
}

static int Fault(void) {
  if (Kind("die")) raise(SIGKILL);
  errno = Kind("full") ? ENOSPC : EIO;
  return -1;
}

// Keeps an inode's number from being used again.
static void Pin(int folder, const char* path) { RawOpen(folder, path, O_PATH, 0); }

static void Spare(int file) {
  struct stat status;
  char name[32];
  fstat(file, &status);
  snprintf(name, sizeof name, "%lu", (unsigned long)status.st_ino);
  const int shadow = OpenShadow(name);
  snprintf(name, sizeof name, "/proc/self/fd/%d", file);
  const int source = RawOpen(AT_FDCWD, name, O_RDONLY, 0);
  if (S_ISDIR(status.st_mode)) {
    DIR* folder = fdopendir(source);
    for (const struct dirent* entry; (entry = readdir(folder)) != NULL;) {
      if (entry->d_name[0] == '.' || fstatat(source, entry->d_name, &status, 0) != 0) continue;
      dprintf(shadow, "%lu %c %s\n", (unsigned long)status.st_ino, S_ISDIR(status.st_mode) ? 'd' : 'f',
              entry->d_name);
    }
    closedir(folder);
  } else {
    sendfile(shadow, source, NULL, (size_t)status.st_size);
    close(source);
  }
  close(shadow);
}

int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return mode != 0 && Watched(path) && Struck(true) ? Fault() : RawOpen(AT_FDCWD, path, flags, mode);
}
int open64(const char* path, int flags, ...) __attribute__((alias("open")));

ssize_t pread(int file, void* bytes, size_t size, off_t offset) {
  return ReadStruck(file) ? Fault() : syscall(SYS_pread64, file, bytes, size, offset);
}
ssize_t pread64(int file, void* bytes, size_t size, off_t offset) __attribute__((alias("pread")));

// RocksDB reads its MANIFEST with this, and takes a short count before the end of the file for an error.
size_t(fread_unlocked)(void* items, size_t size, size_t count, FILE* file) {
  if (!ReadStruck(fileno(file))) return fread(items, size, count, file);
  Fault();
  return 0;
}

ssize_t write(int file, const void* bytes, size_t size) {
  if (!WatchedFile(file) || !Struck(true)) return syscall(SYS_write, file, bytes, size);
  if (Kind("die")) syscall(SYS_write, file, bytes, size / 2);
  return Fault();
}

ssize_t pwrite(int file, const void* bytes, size_t size, off_t offset) {
  return WatchedFile(file) && Struck(true) ? Fault() : syscall(SYS_pwrite64, file, bytes, size, offset);
}
ssize_t pwrite64(int file, const void* bytes, size_t size, off_t offset) __attribute__((alias("pwrite")));

// The shadow stands for the disk, so the real one need not be waited for.
int fsync(int file) {
  if (!WatchedFile(file)) return 0;
  if (Struck(true)) return Fault();
  Spare(file);
  return 0;
}
int fdatasync(int file) __attribute__((alias("fsync")));

int mkdir(const char* path, mode_t mode) {
  return Watched(path) && Struck(true) ? Fault() : (int)syscall(SYS_mkdirat, AT_FDCWD, path, mode);
}

int rename(const char* from, const char* to) {
  if (Watched(to) && Struck(true)) return Fault();
  Pin(AT_FDCWD, to);
  return (int)syscall(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, 0);
}

int unlinkat(int folder, const char* path, int flags) {
  if ((Watched(path) || WatchedFile(folder)) && Struck(false)) return Fault();
  Pin(folder, path);
  return (int)syscall(SYS_unlinkat, folder, path, flags);
}

int unlink(const char* path) { return unlinkat(AT_FDCWD, path, 0); }
int rmdir(const char* path) { return unlinkat(AT_FDCWD, path, AT_REMOVEDIR); }
