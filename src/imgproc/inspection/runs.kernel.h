#include "imgproc/inspection/runs.shared.h"

KERNEL(unite_words, GROUP(128, 1), READS(uint, words), WRITES(int, parents), VALUE(int, columns),
       VALUE(int, count), VALUE(int, connectivity), WORK(2000)) {
  const int word = LINEAR_INDEX;
  if (word >= count) return;
  unite_along(words, parents, word, word % columns);
  if (word >= columns) unite_upwards(words, parents, word, word % columns, columns, connectivity);
}
