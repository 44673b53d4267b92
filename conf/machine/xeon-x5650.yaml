description: Intel Xeon X5650, a server of data=cloudsuite
