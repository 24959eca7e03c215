// The driver calls that onionctl makes. ../standin.go lists the environment variables that steer it.
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <map>
#include <string>

#include "contract.h"
#include "grid.h"

namespace {
enum Status {
  OK = 0,
  INVALID_VALUE = 1,
  OUT_OF_MEMORY = 2,
  NO_DEVICE = 100,
  INVALID_CONTEXT = 201,
  NO_COMPILER = 221,
  NOT_FOUND = 500,
  LAUNCH_FAILED = 719
};

struct Context {
  int device;
  long launches = 0;
  size_t used = 0;
  std::map<char*, size_t> allocations;
};
__thread Context* current;

long setting(const char* name, long otherwise) {
  const char* value = getenv(name);
  return value ? atol(value) : otherwise;
}

size_t totalMemory() { return setting("STANDIN_MEMORY_MIB", 56) << 20; }

bool deviceIs(const char* name) { return setting(name, -1) == current->device; }

// The real compiler makes code in memory, and saves its result where the environment says.
bool actLikeTheCompiler() {
  void* page = mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const bool executable = page != MAP_FAILED && mprotect(page, 4096, PROT_READ | PROT_EXEC) == 0;
  munmap(page, 4096);
  if (const char* cache = getenv("CUDA_CACHE_PATH"); cache && !setting("CUDA_CACHE_DISABLE", 0)) {
    mkdir(cache, 0700);
    close(open((std::string(cache) + "/index").c_str(), O_WRONLY | O_CREAT, 0600));
  }
  return executable;
}

std::string ownFolder() {
  Dl_info info;
  dladdr((void*)ownFolder, &info);
  const std::string path = info.dli_fname;
  return path.substr(0, path.rfind('/') + 1);
}
}  // namespace

#define NEEDS_CONTEXT \
  if (!current) return INVALID_CONTEXT

extern "C" {
Status cuDriverGetVersion(int* version) { return *version = setting("STANDIN_CUDA_VERSION", 12000), OK; }

Status cuInit(unsigned) {
  if (const char* node = getenv("STANDIN_DEVICE_NODE"); node && open(node, O_RDWR | O_CLOEXEC) < 0) return NO_DEVICE;
  return setting("STANDIN_DEVICES", 1) ? OK : NO_DEVICE;
}

Status cuGetErrorName(Status status, const char** name) {
  static const std::map<Status, const char*> names = {{OUT_OF_MEMORY, "CUDA_ERROR_OUT_OF_MEMORY"},
                                                      {NO_COMPILER, "CUDA_ERROR_JIT_COMPILER_NOT_FOUND"},
                                                      {LAUNCH_FAILED, "CUDA_ERROR_LAUNCH_FAILED"}};
  return names.count(status) ? (*name = names.at(status), OK) : INVALID_VALUE;
}

Status cuDeviceGetCount(int* count) { return *count = setting("STANDIN_DEVICES", 1), OK; }
Status cuDeviceGet(int* device, int number) { return *device = number, OK; }
Status cuDeviceGetName(char* name, int size, int) { return snprintf(name, size, "stand-in"), OK; }

Status cuDeviceGetAttribute(int* value, int attribute, int) {
  const int capability = setting("STANDIN_CAPABILITY", 50);
  const std::map<int, int> values = {{16, 2}, {75, capability / 10}, {76, capability % 10}};
  return values.count(attribute) ? (*value = values.at(attribute), OK) : INVALID_VALUE;
}

Status cuCtxCreate_v2(Context** context, unsigned, int device) { return current = *context = new Context{device, 0, 0, {}}, OK; }
Status cuCtxSetCurrent(Context* context) { return current = context, OK; }

Status cuCtxDestroy_v2(Context* context) {
  for (const auto& allocation : context->allocations) free(allocation.first);
  delete context;
  return OK;
}

Status cuCtxSynchronize() {
  NEEDS_CONTEXT;
  return deviceIs("STANDIN_FAULTY_DEVICE") && current->launches > setting("STANDIN_FAULT_AFTER", 0) ? LAUNCH_FAILED : OK;
}

Status cuMemGetInfo_v2(size_t* available, size_t* total) {
  NEEDS_CONTEXT;
  return *total = totalMemory(), *available = *total - current->used, OK;
}

Status cuMemAlloc_v2(char** at, size_t bytes) {
  NEEDS_CONTEXT;
  if (current->used + bytes > totalMemory() || posix_memalign((void**)at, 256, bytes)) return OUT_OF_MEMORY;
  memset(*at, 0xa5, bytes);  // a card's memory is not zeroed either
  return current->used += current->allocations[*at] = bytes, OK;
}

Status cuMemFree_v2(char* at) {
  NEEDS_CONTEXT;
  if (!current->allocations.count(at)) return INVALID_VALUE;
  current->used -= current->allocations[at];
  current->allocations.erase(at);
  return free(at), OK;
}

Status cuMemcpyHtoD_v2(char* to, const void* from, size_t bytes) {
  NEEDS_CONTEXT;
  const auto allocation = current->allocations.find(to);
  if (allocation == current->allocations.end() || bytes > allocation->second) return INVALID_VALUE;
  return memcpy(to, from, bytes), OK;
}

Status cuMemcpyDtoH_v2(void* to, const char* from, size_t bytes) {
  NEEDS_CONTEXT;
  return memcpy(to, from, bytes), OK;
}

// A module is the host build of the same source as the PTX, known by the PTX's target.
Status cuModuleLoadData(void** module, const char* ptx) {
  NEEDS_CONTEXT;
  const char* target = strstr(ptx, ".target sm_");
  if (!target) return INVALID_VALUE;
  char* suffix;
  const long needed = strtol(target + strlen(".target sm_"), &suffix, 10), capability = setting("STANDIN_CAPABILITY", 50);
  if (needed > capability || (*suffix == 'a' && needed != capability)) return INVALID_VALUE;
  if (!actLikeTheCompiler()) return NO_COMPILER;
  *module = dlopen((ownFolder() + "sm_" + std::to_string(needed) + ".so").c_str(), RTLD_NOW);
  return *module ? OK : NOT_FOUND;
}

Status cuModuleGetFunction(void** kernel, void* module, const char* name) {
  return (*kernel = dlsym(module, name)) ? OK : NOT_FOUND;
}
Status cuModuleGetGlobal_v2(void** at, size_t*, void* module, const char* name) { return cuModuleGetFunction(at, module, name); }

Status cuFuncSetAttribute(void*, int, int) { return OK; }

Status cuLaunchKernel(void (*kernel)(Batch), unsigned blocks, unsigned, unsigned, unsigned threads, unsigned, unsigned, unsigned,
                      void*, Batch** arguments, void**) {
  NEEDS_CONTEXT;
  current->launches++;
  const Batch batch = *arguments[0];
  if (!deviceIs("STANDIN_BLIND_DEVICE")) runGrid(blocks, threads, [&] { kernel(batch); });
  return OK;
}
}
