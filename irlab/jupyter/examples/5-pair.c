// Two loads in C (needs clang): mem2reg,load-store-vectorizer
int pair(int *row, unsigned i) {
  return row[i] + row[i + 1];
}
