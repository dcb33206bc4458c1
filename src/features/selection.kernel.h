// Copies the rows that `indices` names, each of `words` 32-bit words.
KERNEL(take_rows, GROUP(256, 1), READS(uint, source), READS(int, indices), WRITES(uint, target),
       VALUE(int, words), VALUE(int, total)) {
  const int at = LINEAR_INDEX;
  if (at < total) AT(target, at) = AT(source, AT(indices, at / words) * words + at % words);
}
