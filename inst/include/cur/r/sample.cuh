// sample() and sample.int(). Everything here draws positions, which count from 0.
#ifndef CUR_R_SAMPLE_CUH
#define CUR_R_SAMPLE_CUH

#include "generators.cuh"
#include "order.cuh"

namespace cur {
namespace r {

CUR_INLINE unsigned long long replay_key(rng& generator) {
  const philox_block block = generator.bits();
  return static_cast<unsigned long long>(block.word[0]) << 32 | block.word[1];
}

// Starts `generator` on the stream of one position under `key`, and returns it as it was.
CUR_INLINE rng replay(rng& generator, unsigned long long key, integer position) {
  const rng before = generator;
  generator = rng(key, position.value);
  return before;
}

// The size of a population that is given as a number.
template <class T>
CUR_INLINE integer population(site here, T size) {
  const double count = bound(size);
  return checked_length(here, count >= 1 && count == libm::floor(count) ? count : -1);
}

// Positions with equal chances, four from each block of random bits. A word's product with the
// count is scaled down, and the few words that would favour some positions are drawn again: see
// Lemire, "Fast random integer generation in an interval" (2019). One test serves all four, so
// that no branch comes between the reads of what they choose.
class even_draws {
 public:
  // The population starts at `size`, and has `growth` more after each draw.
  CUR_INLINE even_draws(integer size, unsigned growth = 0) : count_(size.value), growth_(growth) {}

  CUR_INLINE integer next(rng& generator) {
    if (taken_++ % 4 == 0) refill(generator);
    const unsigned position = wide_product(words_.word[0], count_).high;
    // This spares the check of an index.
    if (count_ > 0) __builtin_assume(position < count_);
    words_ = {{words_.word[1], words_.word[2], words_.word[3], 0}};
    count_ += growth_;
    return integer(static_cast<int>(position));
  }

  // Drops what is left of the block.
  CUR_INLINE void discard() { taken_ = 0; }

 private:
  CUR_INLINE void refill(rng& generator) {
    words_ = generator.bits();
    bool has_suspect = false;
#pragma unroll
    for (int k = 0; k < 4; k++) has_suspect |= is_suspect(words_.word[k], count_ + k * growth_);
    if (!has_suspect) return;
#pragma unroll
    for (int k = 0; k < 4; k++) {
      unsigned& word = words_.word[k];
      while (is_unfair(word, count_ + k * growth_)) word = generator.bits().word[0];
    }
  }
  static CUR_INLINE bool is_suspect(unsigned word, unsigned count) { return word * count < count; }
  static CUR_INLINE bool is_unfair(unsigned word, unsigned count) {
    return is_suspect(word, count) && word * count < (0u - count) % count;
  }

  philox_block words_ = {};
  unsigned count_, growth_, taken_ = 0;
};

// Fills `drawn` with different positions. From a large population, a repeat is drawn again, which
// happens at most half the time. A small one is shuffled, keeping only the first K places.
template <int K>
CUR_INLINE void draw_distinct(site here, rng& generator, local<integer, K>& drawn, integer size) {
  here.stop_if(size.value < K);
  if (size.value >= 2 * K) {
    even_draws draws(size);
    earlier_items<K> earlier;
    for (int i = 0; i < K; i += !earlier.repeats(drawn, i)) {
      drawn.set(integer(i), draws.next(generator));
    }
    return;
  }
  even_draws draws(integer(1), 1);
  for (int i = 0; i < size.value || i < K; i++) {
    const integer place = draws.next(generator);
    if (place.value != i) drawn.set(integer(i), drawn.at(place));
    drawn.set(place, integer(i));
  }
}

// The first position from `start` at which the running total of the weights passes `target`. If
// rounding leaves it short, that is the last position with any weight.
template <class Weights>
CUR_INLINE integer passing(const Weights& weights, int start, double total, double target) {
  integer found;
  for (int i = start; i < weights.size().value; i++) {
    const double weight = bound(weights.at(integer(i)));
    if (weight > 0) found = integer(i);
    total += weight;
    if (total > target) break;
  }
  return found;
}

// Positions with chances in proportion to weights. The running total is kept at `Marks` evenly
// spaced places, so a draw is a binary search of those and a short walk.
template <int Marks>
class weighted_draws {
 public:
  template <class Weights>
  CUR_INLINE weighted_draws(site here, const Weights& weights, integer size) {
    const int count = weights.size().value;
    stride_ = (count - 1) / Marks + 1;
    bool is_valid = count == size.value;
    for (int mark = 0, i = 0; mark < Marks; mark++) {
      totals_[mark] = total_;
      for (int step = 0; step < stride_ && i < count; step++, i++) {
        const double weight = bound(weights.at(integer(i)));
        is_valid &= weight >= 0;
        total_ += weight;
      }
    }
    here.stop_if(!is_valid || !(total_ > 0) || !bounded(total_));
  }

  template <class Weights>
  CUR_INLINE integer draw(rng& generator, const Weights& weights) const {
    const double target = generator.uniform() * total_;
    int low = 0;
    for (int high = Marks; high - low > 1;) {
      const int middle = (low + high) / 2;
      (totals_[middle] <= target && totals_[middle] < total_ ? low : high) = middle;
    }
    return passing(weights, low * stride_, totals_[low], target);
  }

 private:
  double totals_[Marks], total_ = 0;
  int stride_;
};

// Each position that is drawn loses its weight, as in R.
template <int K, class T, int N>
CUR_INLINE void draw_distinct(site here, rng& generator, local<integer, K>& drawn, integer size,
                              local<T, N>& weights) {
  for (int i = 0; i < K; i++) {
    const integer place = weighted_draws<1>(here, weights, size).draw(generator, weights);
    drawn.set(integer(i), place);
    weights.set(place, integer(0));
  }
}

}  // namespace r
}  // namespace cur

#endif
