#pragma once

#include <mutex>

namespace crowdcal {

// A value that can be reached only with its mutex held.
template <class T>
class Guarded {
 public:
  class Lock {
   public:
    explicit Lock(Guarded& guarded) : lock_(guarded.mutex_), value_(guarded.value_) {}

    T& operator*() const { return value_; }
    T* operator->() const { return &value_; }

   private:
    std::lock_guard<std::mutex> lock_;
    T& value_;
  };

  Lock lock() { return Lock(*this); }

 private:
  std::mutex mutex_;
  T value_;
};

}  // namespace crowdcal
