// A stand-in for Hadoop's libhdfs, with the calls of its hdfs.h, that keeps the files in $LOCAL_HDFS.

#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
  int kind;
  char* name;
  time_t modified;
  int64_t size;
  short replication;
  int64_t block_size;
  char* owner;
  char* group;
  short permissions;
  time_t accessed;
} Info;

#define LOCAL(local, path) \
  char local[PATH_MAX];    \
  snprintf(local, sizeof local, "%s%s", getenv("LOCAL_HDFS"), path)
#define DESCRIPTOR(file) ((int)(intptr_t)(file))

static int handle;

void* hdfsNewBuilder(void) { return &handle; }
void* hdfsBuilderConnect(void* builder) { return builder; }

// Arrow requires these to exist, and tenon's tests need nothing of them.
int hdfsBuilderSetNameNode(void) { return 0; }
int hdfsBuilderSetNameNodePort(void) { return 0; }
int hdfsBuilderSetUserName(void) { return 0; }
int hdfsBuilderSetKerbTicketCachePath(void) { return 0; }
int hdfsBuilderSetForceNewInstance(void) { return 0; }
int hdfsBuilderConfSetStr(void) { return 0; }
int hdfsDisconnect(void) { return 0; }
int hdfsGetCapacity(void) { return 0; }
int hdfsGetUsed(void) { return 0; }
int hdfsChown(void) { return 0; }
int hdfsFlush(void) { return 0; }
int hdfsRead(void) { return 0; }
int hdfsSeek(void) { return 0; }
int hdfsTell(void) { return 0; }

int hdfsExists(void* fs, const char* path) {
  LOCAL(local, path);
  return access(local, F_OK);
}

int hdfsChmod(void* fs, const char* path, short mode) {
  LOCAL(local, path);
  return chmod(local, mode);
}

static void MakeParents(char* local) {
  for (char* slash = local; (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = 0;
    mkdir(local, 0755);
  }
}

int hdfsCreateDirectory(void* fs, const char* path) {
  LOCAL(local, path);
  MakeParents(local);
  return mkdir(local, 0755) == 0 || errno == EEXIST ? 0 : -1;
}

static int RemoveOne(const char* local, const struct stat* status, int kind, struct FTW* walk) {
  return remove(local);
}

int hdfsDelete(void* fs, const char* path, int recursive) {
  LOCAL(local, path);
  return recursive ? nftw(local, RemoveOne, 8, FTW_DEPTH) : remove(local);
}

int hdfsRename(void* fs, const char* from, const char* to) {
  LOCAL(source, from);
  LOCAL(destination, to);
  return renameat2(AT_FDCWD, source, AT_FDCWD, destination, RENAME_NOREPLACE);
}

static int Fill(Info* info, const char* path) {
  LOCAL(local, path);
  struct stat status;
  if (stat(local, &status) != 0) return -1;
  *info = (Info){S_ISDIR(status.st_mode) ? 'D' : 'F',
                 strdup(path),
                 status.st_mtime,
                 status.st_size,
                 1,
                 1 << 27,
                 "",
                 "",
                 status.st_mode & 0777};
  return 0;
}

Info* hdfsGetPathInfo(void* fs, const char* path) {
  Info info;
  return Fill(&info, path) == 0 ? memcpy(malloc(sizeof info), &info, sizeof info) : NULL;
}

Info* hdfsListDirectory(void* fs, const char* path, int* count) {
  LOCAL(local, path);
  DIR* folder = opendir(local);
  if (!folder) return NULL;
  Info* infos = NULL;
  *count = 0;
  for (struct dirent* entry; (entry = readdir(folder));) {
    if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..")) continue;
    snprintf(local, sizeof local, "%s/%s", path, entry->d_name);
    infos = realloc(infos, (*count + 1) * sizeof *infos);
    Fill(&infos[(*count)++], local);
  }
  closedir(folder);
  errno = 0;
  return infos;
}

void hdfsFreeFileInfo(Info* infos, int count) {
  while (count-- > 0) free(infos[count].name);
  free(infos);
}

void* hdfsOpenFile(void* fs, const char* path, int flags, int buffer_bytes, short replication,
                   int block_bytes) {
  LOCAL(local, path);
  if (flags == O_WRONLY) MakeParents(local);
  const int descriptor = open(local, flags == O_WRONLY ? O_WRONLY | O_CREAT | O_TRUNC : flags, 0644);
  return descriptor < 0 ? NULL : (void*)(intptr_t)descriptor;
}

int hdfsCloseFile(void* fs, void* file) { return close(DESCRIPTOR(file)); }
int hdfsWrite(void* fs, void* file, const void* bytes, int size) {
  return write(DESCRIPTOR(file), bytes, size);
}

int hdfsPread(void* fs, void* file, int64_t offset, void* into, int size) {
  return pread(DESCRIPTOR(file), into, size, offset);
}
