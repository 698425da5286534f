int drain(int price, int fee) {
  int bill = fee;
  for (int level = 2000000000; level > -900000000; level -= 1500000000)
    bill += price;
  return bill;
}
