- name: crashes
  description: The app crashes, freezes or does not load
- name: late delivery
  description: The order took too long to arrive
- name: fees
  description: High prices, fees and extra charges
- name: refunds
  description: Getting money back
- name: choice of restaurants
