description: Intel Xeon E5-2640, a server of data=cloudsuite
