// Threads and processes that share a node. The first argument names a case, which prints figures or "ok".
#include <hip/hip_runtime.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <deque>
#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

#define CHECK(condition) ((condition) ? (void)0 : (printf("line %d: %s\n", __LINE__, #condition), exit(3)))
#define OK(call) CHECK((call) == hipSuccess)

char **arguments;
int number(int i) { return atoi(arguments[i]); }

// Each nap is 127 x 64 cycles.
__global__ void add(int *to, int value, int naps) {
  for (int i = 0; i < naps; i++) __builtin_amdgcn_s_sleep(127);
  to[blockIdx.x * blockDim.x + threadIdx.x] += value;
}

__global__ void sum(int *to, const int *from) { to[threadIdx.x] += from[threadIdx.x]; }

int *pinned(int n = 64) {
  int *p;
  OK(hipHostMalloc(&p, n * sizeof *p));
  return p;
}

int *device(int n = 64) {
  int *p;
  OK(hipMalloc(&p, n * sizeof *p));
  return p;
}

double microseconds(Clock::duration d) { return std::chrono::duration<double, std::micro>(d).count(); }

// compute keeps the host busy for some milliseconds of processor time.
void compute(double milliseconds) {
  auto used = [] {
    timespec t;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
    return t.tv_sec * 1e3 + t.tv_nsec / 1e6;
  };
  volatile double x = 0;
  for (double end = used() + milliseconds; used() < end;)
    for (int i = 0; i < 100000; i++) x = x + i;
}

void work(int *data, int value, int naps = 1) {
  add<<<1, 64, 0, hipStreamPerThread>>>(data, value, naps);
  OK(hipStreamSynchronize(hipStreamPerThread));
}

// bystander times launches, with some computation between them, beside a thread that makes no GPU call.
void bystander() {
  std::string kind = arguments[0];
  std::atomic<bool> stop{kind == "none"};
  std::thread other([&] {
    std::mutex m;
    std::unique_lock lock(m);
    std::condition_variable never;
    while (!stop) {
      if (kind == "sleep") std::this_thread::sleep_for(10us);
      if (kind == "condition") never.wait_for(lock, 1ms);
      if (kind == "poll") poll(nullptr, 0, 1);
      if (kind == "yield") sched_yield();
      if (kind == "clock") Clock::now();
    }
  });
  int *data = pinned();
  auto began = Clock::now();
  for (int i = 0; i < 4; i++) {
    add<<<1, 64>>>(data, 1, 2);
    compute(i == 0 ? number(1) : 1);
    OK(hipDeviceSynchronize());
  }
  printf("%.3f\n", microseconds(Clock::now() - began));
  stop = true;
  other.join();
}

// pool has workers race for tasks, and prints who got each.
void pool() {
  const int workers = number(0), tasks = 3 * workers;
  std::mutex m;
  std::condition_variable changed;
  std::deque<std::packaged_task<int(int)>> queue;
  bool done = false;
  std::vector<std::thread> all;
  for (int id = 0; id < workers; id++)
    all.emplace_back([&, id] {
      for (std::unique_lock lock(m); changed.wait(lock, [&] { return done || !queue.empty(); }), !queue.empty(); lock.lock()) {
        auto task = std::move(queue.front());
        queue.pop_front();
        lock.unlock();
        task(id);
      }
    });
  int *data = pinned(64 * tasks);
  std::vector<std::future<int>> results;
  for (int i = 0; i < tasks; i++) {
    std::lock_guard lock(m);
    queue.emplace_back([=](int id) { return work(data + 64 * i, i, i % 3), id; });
    results.push_back(queue.back().get_future());
    changed.notify_one();
  }
  for (int i = 0; i < tasks; i++) {
    printf("%d ", results[i].get());
    CHECK(data[64 * i] == i);
  }
  m.lock(), done = true, m.unlock();
  changed.notify_all();
  for (auto &t : all) t.join();
}

// waits checks that each kind of wait lasts as long in simulated time as what it waits for.
void waits() {
  int *data = pinned(), ends[2];
  char byte;
  CHECK(!pipe(ends));
  sem_t own, *shared = (sem_t *)mmap(nullptr, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  sem_init(&own, 0, 0), sem_init(shared, 1, 0);
  pthread_barrier_t barrier;
  pthread_barrier_init(&barrier, nullptr, 2);
  pollfd readable{ends[0], POLLIN};
  auto lasts = [](Clock::duration length, std::function<void()> wait, std::function<void()> wake) {
    auto began = Clock::now();
    std::thread waker([&] { std::this_thread::sleep_for(3ms), wake(); });
    wait();
    auto took = Clock::now() - began;
    CHECK(took >= length && took < length + 2us);
    waker.join();
  };
  auto in = [](long milliseconds) {
    static timespec t;
    clock_gettime(CLOCK_REALTIME, &t);
    t.tv_nsec += milliseconds * 1000000, t.tv_sec += t.tv_nsec / 1000000000, t.tv_nsec %= 1000000000;
    return &t;
  };
  auto send = [&] { CHECK(write(ends[1], "", 1) == 1); };
  lasts(3ms, [&] { CHECK(read(ends[0], &byte, 1) == 1); }, send);
  lasts(3ms, [&] { CHECK(poll(&readable, 1, 5) == 1 && read(ends[0], &byte, 1) == 1); }, send);
  lasts(2ms, [&] { CHECK(poll(&readable, 1, 2) == 0); }, [] {});
  lasts(3ms, [&] { pthread_barrier_wait(&barrier); }, [&] { pthread_barrier_wait(&barrier); });
  for (sem_t *s : {&own, shared}) {
    lasts(3ms, [&] { CHECK(!sem_timedwait(s, in(5))); }, [&] { sem_post(s); });
    lasts(2ms, [&] { CHECK(sem_timedwait(s, in(2)) && errno == ETIMEDOUT); }, [] {});
  }

  pthread_t sleeper;
  pthread_create(&sleeper, nullptr, [](void *) -> void * { return sleep(1000), nullptr; }, nullptr);
  usleep(10);
  auto began = Clock::now();
  CHECK(!pthread_cancel(sleeper) && !pthread_join(sleeper, nullptr) && Clock::now() - began < 1ms);

  std::promise<void> called;
  add<<<1, 64>>>(data, 1, 10);
  OK(hipStreamAddCallback(0, [](hipStream_t, hipError_t, void *p) { ((std::promise<void> *)p)->set_value(); }, &called, 0));
  called.get_future().wait();
  CHECK(*data == 1);
}

// tenant launches kernels that fill the GPU, and prints how long they took.
void tenant() {
  hipDeviceProp_t properties;
  OK(hipGetDeviceProperties(&properties, 0));
  const int groups = 8 * properties.multiProcessorCount;
  int *data = device(groups * 256);
  auto began = Clock::now();
  for (int i = 0; i < number(0); i++) {
    add<<<groups, 256>>>(data, 1, 20);
    OK(hipDeviceSynchronize());
  }
  printf("%.3f\n", microseconds(Clock::now() - began));
}

// ranks forks before the first GPU call, and fails if any child does.
void ranks(int count, std::function<void(int)> run) {
  for (int rank = 0; rank < count; rank++)
    if (!fork()) run(rank), exit(0);
  for (int status; wait(&status) > 0;) CHECK(status == 0);
}

void many() {
  ranks(number(0), [](int rank) {
    int *data = pinned();
    work(data, rank);
    CHECK(*data == rank);
  });
}

// victim has a child take most of the GPU's memory and run for ever, until it ends as the argument says.
void victim() {
  std::string how = arguments[0];
  auto most = [] {
    size_t free, total;
    void *p;
    OK(hipMemGetInfo(&free, &total));
    return hipMalloc(&p, total / 4 * 3);
  };
  pid_t child = fork();
  if (!child) {
    OK(most());
    add<<<1, 64>>>(how == "fault" ? nullptr : device(), 1, how == "fault" ? 0 : 1 << 30);
    if (how == "crash") usleep(900), raise(SIGSEGV);
    if (how == "fault") usleep(900), exit(0);
    (void)hipDeviceSynchronize();
    exit(0);
  }
  usleep(500);
  CHECK(most() == hipErrorOutOfMemory);
  if (how == "kill" || how == "term") kill(child, how == "kill" ? SIGKILL : SIGTERM);
  waitpid(child, nullptr, 0);
  OK(most());
  int *data = pinned();
  work(data, 7);
  CHECK(*data == 7);
}

// registered has a kernel and the host take turns with the program's own memory, whose ends share pages with other things.
void registered() {
  const int n = 5 * 1024;
  std::vector<int> around(n + 6, 1);
  int *data = around.data() + 3;
  OK(hipHostRegister(data, n * sizeof *data, 0));
  for (int round = 0; round < 2; round++) {
    add<<<n / 64, 64>>>(data, 10, 0);
    around.front()++, around.back()++;
    OK(hipDeviceSynchronize());
    for (int i = 0; i < n; i++) data[i] += i;
  }
  OK(hipHostUnregister(data));
  for (int i = 0; i < n; i++) CHECK(data[i] == 21 + 2 * i);
  CHECK(around.front() == 3 && around.back() == 3);

  std::vector<char> from(40 << 20, 5), to(from.size()); // so large that it is pinned in place
  int *onGPU = device(from.size() / sizeof *onGPU);
  OK(hipMemcpy(onGPU, from.data(), from.size(), hipMemcpyHostToDevice));
  OK(hipMemcpy(to.data(), onGPU, to.size(), hipMemcpyDeviceToHost));
  CHECK(from == to);
}

// ring is an all-reduce with a process for each GPU. Each adds what its neighbour has so far to its own value,
// reading the neighbour's memory once the neighbour's event says that it is there. A pipe says that the event is recorded.
void ring() {
  const int size = number(0);
  std::vector<std::array<int, 2>> pipes(size);
  for (auto &ends : pipes) CHECK(!pipe(ends.data()));
  ranks(size, [&](int rank) {
    auto pass = [&](auto message) {
      CHECK(write(pipes[(rank + 1) % size][1], &message, sizeof message) == sizeof message);
      CHECK(read(pipes[rank][0], &message, sizeof message) == sizeof message);
      return message;
    };
    OK(hipSetDevice(rank));
    int *sums = device(64 * size), *theirs, total;
    hipEvent_t ready, theirsReady;
    hipIpcMemHandle_t memory;
    hipIpcEventHandle_t event;
    OK(hipEventCreateWithFlags(&ready, hipEventInterprocess | hipEventDisableTiming));
    OK(hipIpcGetMemHandle(&memory, sums));
    OK(hipIpcGetEventHandle(&event, ready));
    void *again;
    memory = pass(memory);
    OK(hipIpcOpenMemHandle((void **)&theirs, memory, hipIpcMemLazyEnablePeerAccess));
    OK(hipIpcOpenMemHandle(&again, memory, hipIpcMemLazyEnablePeerAccess));
    CHECK(again == theirs);
    OK(hipIpcCloseMemHandle(again));
    OK(hipIpcOpenEventHandle(&theirsReady, pass(event)));
    add<<<size, 64>>>(sums, 1 << rank, 10 * rank); // so that some are far behind
    for (int step = 1; step < size; step++) {
      OK(hipEventRecord(ready));
      pass(step);
      OK(hipStreamWaitEvent(0, theirsReady, 0));
      for (int i = 1; i < size; i++) pass(step); // no event is recorded again until all wait for this recording
      sum<<<1, 64>>>(sums + 64 * step, theirs + 64 * (step - 1));
    }
    OK(hipMemcpy(&total, sums + 64 * size - 1, sizeof total, hipMemcpyDeviceToHost));
    CHECK(total == (1 << size) - 1);
    OK(hipIpcCloseMemHandle(theirs));
  });
}

__global__ void say() { printf("%100d\n", (int)threadIdx.x); }

// talk has a kernel print more than a pipe holds.
void talk() {
  say<<<1, 1024>>>();
  OK(hipDeviceSynchronize());
}

// listen counts lines, slowly.
void listen() {
  int lines = 0;
  for (char line[200]; fgets(line, sizeof line, stdin); lines++) usleep(10);
  printf("%d\n", lines);
}

// timer waits for a real timer, or stops it in time.
void timer() {
  static volatile sig_atomic_t expired;
  signal(SIGALRM, [](int) { expired = 1; });
  int *data = pinned();
  itimerval setting{{}, {number(0), 1000}};
  CHECK(!setitimer(ITIMER_REAL, &setting, nullptr));
  do work(data, 1);
  while (number(0) == 0 && !expired);
  alarm(0);
}

// suspend stops itself between two kernels.
void suspend() {
  int *data = pinned();
  work(data, 1);
  raise(SIGSTOP);
  work(data, 1);
  CHECK(*data == 2);
}

// parent uses the GPU, and then starts a command that does too.
void parent() {
  int *data = pinned();
  work(data, 1);
  fflush(stdout);
  CHECK(system(arguments[0]) == 0);
  work(data, 1);
  CHECK(*data == 2);
}

int main(int, char **argv) {
  arguments = argv + 2;
  std::map<std::string, void (*)()>{
      {"bystander", bystander}, {"pool", pool}, {"waits", waits}, {"tenant", tenant}, {"many", many},
      {"victim", victim}, {"registered", registered}, {"parent", parent}, {"ring", ring},
      {"talk", talk}, {"listen", listen}, {"timer", timer}, {"suspend", suspend},
  }.at(argv[1])();
  puts("ok");
}
