int drain(int pay, int fee) {
  int bill = fee;
  for (int level = 2000000000; level > -900000000; level -= 1500000000) bill += pay;
  return (bill ^ fee) & 255;
}
